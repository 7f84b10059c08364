"""Fast small-horizon nonlinear MPC on the CPU and the GPU. See docs/mpc.md."""

from takt.controller import BatchSolution, Config, MPCController, Status, load_config

__all__ = ["BatchSolution", "Config", "MPCController", "Status", "load_config"]
