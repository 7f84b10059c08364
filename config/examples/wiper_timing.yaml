# What the integrator lays over wiper.yaml.
cores: 2
overhead: 1ms
default_budget: 200us
components:
  - {name: Diagnosis, runnables: [{name: Monitor, budget: 5ms}]}
chains:
  - {name: Rain, runnables: [RainSensor.Sample, WipeLogic.Decide, Motor.Drive], max_reaction: 30ms}
  - {name: Lever, runnables: [Stalk.Debounce, WipeLogic.Decide, Motor.Drive], max_reaction: 30ms}
