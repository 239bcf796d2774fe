models: true
