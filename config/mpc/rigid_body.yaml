# A quadrotor of 1 kg.
dynamics_model: rigid_body
state_dim: 12   # position, roll, pitch, yaw, velocity, body rates
control_dim: 4  # rotor thrusts
horizon: 15
dt: 0.05
Q: [20, 20, 20, 10, 10, 10, 2, 2, 2, 0.2, 0.2, 0.2]
R: [0.1, 0.1, 0.1, 0.1]
P: [100, 100, 100, 50, 50, 50, 10, 10, 10, 1, 1, 1]
u_ref: [2.4525, 2.4525, 2.4525, 2.4525]
u_min: [0, 0, 0, 0]
u_max: [5, 5, 5, 5]
# A hard manoeuvre can lead one start into the singular pitch of ±π/2, where it sticks.
starts: 3
easy_iterations: 10
tolerance: 1e-4
