version: 1

hooks:
  - name: name-machines
    topic: compute.reservation.pre
    script: exports.main = (context, inputs) => ({})
    criteria: event.data.componentId == 'db'
    inputs: {prefix: lon}
    entrypoint: main
    nonBlocking: true
