// An Orchestrator script: it tags a machine with its flavor and its image.
var properties = inputProperties.get("customProperties");
var tags = new Properties();

for each (var name in ["flavor", "image"]) {
  var value = properties.get(name);
  if (value != null) {
    System.log("tagging " + name + " as " + value);
    tags.put(name, value);
  }
}
