# The automated-driving workload of the WATERS 2019 challenge (Bosch) on a Jetson TX2, with all four
# GPU parts on the GPU. It does not fit, and `takt check` says why.
# Periods, times and Planner's deadline are the challenge's. Cores, priorities and lanes are chosen
# here: cores 0 and 1 are the Denver cores, and the others have the times of the A57.
ecu: Waters2019
cores: 6
lanes:
  - {name: Fast, priority: 2}
  - {name: Slow, priority: 1}
tasks:
  - {name: Planner, period: 15ms, deadline: 12ms, priority: 1, core: 0, budget: 12.437ms}
  - {name: Lidar_Grabber, period: 33ms, priority: 1, core: 1, budget: 10.868ms}
  - {name: DASM, period: 5ms, priority: 3, core: 2, budget: 1.86ms}
  - {name: CANbus_polling, period: 10ms, priority: 2, core: 2, budget: 600us}
  - {name: EKF, period: 15ms, priority: 1, core: 2, budget: 4.76ms}
  - {name: OS_Overhead, period: 100ms, priority: 0, core: 1, budget: 50ms}
  - name: SFM
    period: 33ms
    priority: 1
    core: 3
    budget: 7.903ms
    gpu: {lane: Fast, budget: 7.9ms, twin_budget: 29.502ms}
  - name: Lane_detection
    period: 66ms
    priority: 2
    core: 4
    budget: 8.233ms
    gpu: {lane: Fast, budget: 27.333ms, twin_budget: 51.045ms}
  - name: Detection
    period: 200ms
    priority: 1
    core: 4
    budget: 4.712ms
    gpu: {lane: Slow, budget: 116ms}
  - name: Localization
    period: 400ms
    priority: 1
    core: 5
    budget: 17.639ms
    gpu: {lane: Slow, budget: 124ms, twin_budget: 387.42ms}
chains:
  - {name: Lidar_to_steering, tasks: [Lidar_Grabber, Localization, EKF, Planner, DASM]}
