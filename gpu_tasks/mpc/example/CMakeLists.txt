add_executable(swing_up swing_up.cpp)
target_link_libraries(swing_up PRIVATE takt::mpc)
takt_mpc_models(swing_up HEADERS pendulum.hpp MODELS Pendulum)
