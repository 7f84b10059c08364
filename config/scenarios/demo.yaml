# Two bends at speed, MPC deadline misses in both, and a broken-down car on the straight after them.
name: demo
duration: 25s
road: {track: ../roads/country_road.csv, speed_limit: 60 km/h, barriers: true}
ego: {speed: 60 km/h}
targets:
  - {gap: 345 m}
faults:
  - {kind: overrun, task: Control, at: 6s, for: 30ms}
  - {kind: overrun, task: Control, at: 15s, for: 100ms}
expect:
  collision: false
  emergency_braking: true
  max_lateral_error: 0.3 m
  max_final_speed: 0.1 m/s
  final_mode: normal
