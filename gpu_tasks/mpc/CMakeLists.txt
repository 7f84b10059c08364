include(Models.cmake)

takt_library(mpc
  SOURCES batch.cpp config.cpp config_file.cpp controller.cpp cpu_backend.cpp solver.cpp
  CUDA gpu_backend.cpp localise_kernel.cu
  PUBLIC takt::core
  PRIVATE takt::yaml)
takt_mpc_models(takt_mpc
  HEADERS models/bicycle.hpp models/rigid_body.hpp
  MODELS takt::mpc::Bicycle takt::mpc::LaggedBicycle takt::mpc::RigidBody)
