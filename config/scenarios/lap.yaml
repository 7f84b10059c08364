# A lap from rest between barriers, with nothing to brake for.
name: lap
duration: 65s
road: {track: ../roads/circuit.csv, speed_limit: 20 m/s, barriers: true}
expect: {emergency_braking: false, max_lateral_error: 0.2 m, max_lap_time: 65s, final_mode: normal}
