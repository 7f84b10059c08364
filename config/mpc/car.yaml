# Path following for a real car: without the steering lag, its rate cost and the delay it diverges.
dynamics_model: lagged_bicycle  # x, y, heading, speed, steering angle
parameters: {lf: 1.156, lr: 1.423, lag: 0.12}
horizon: 15
dt: 100ms
period: 10ms
delay: 10ms
Q: [100, 100, 10, 1, 0]
R: [0.1, 0.01]
R_rate: [100, 0]  # the first is on the steering command minus the steering angle
u_min: [-0.5, -8]
u_max: [0.5, 3]
max_iterations: 10
