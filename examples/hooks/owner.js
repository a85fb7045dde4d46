// An ABX action: it gives every machine an owner, and spells out "env".
exports.handler = function (context, inputs) {
  const tags = { owner: inputs.tags.owner || inputs.projectName };
  if (inputs.tags.env) {
    tags.environment = inputs.tags.env;
    tags.env = null; // null deletes a key
  }
  return { tags };
};
