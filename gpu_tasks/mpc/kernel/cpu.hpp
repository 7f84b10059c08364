#pragma once

#include "gpu_tasks/mpc/kernel/ilqr.hpp"
#include "gpu_tasks/mpc/model.hpp"

namespace takt::mpc {

/// One core, with the compiler's vector type `Register`: SSE2 or NEON for four floats, AVX2 for
/// eight.
template <class Register>
struct Core {
  template <int lanes>
  struct Group {
    static constexpr int per_register = sizeof(Register) / sizeof(float);
    static constexpr int registers = (lanes + per_register - 1) / per_register;
    using Values = Lanes<Register, registers>;

    TAKT_HOST_DEVICE static int first() { return 0; }
    TAKT_HOST_DEVICE static int stride() { return 1; }
    TAKT_HOST_DEVICE static bool leads() { return true; }
    TAKT_HOST_DEVICE static void sync() {}

    // Vector types may alias their elements, and the workspace aligns every row.
    TAKT_HOST_DEVICE static Values load(const float* from) {
      Values values;
      TAKT_EACH(i, registers) values.part[i] = reinterpret_cast<const Register*>(from)[i];
      return values;
    }
    TAKT_HOST_DEVICE static void store(float* to, const Values& values) {
      TAKT_EACH(i, registers) reinterpret_cast<Register*>(to)[i] = values.part[i];
    }
    TAKT_HOST_DEVICE static Values unit(int lane) {
      Values values = 0.0F;
      values.part[lane / per_register][lane % per_register] = 1;
      return values;
    }
  };

  TAKT_HOST_DEVICE static void sync() {}
};

template <class Model, Vectors vectors>
void solve_on_cpu(const Settings& s, Context& context, const float* problem, void* workspace,
                  Plan& plan) {
  using Narrow = float __attribute__((vector_size(16)));
  using Wide = float __attribute__((vector_size(32)));
  using Team = Core<std::conditional_t<vectors == Vectors::avx2, Wide, Narrow>>;

  Ilqr<Model, Team> solver(s, context, *static_cast<Workspace<Model>*>(workspace));
  solver.load(problem);
  const int entrants = s.starts + (context.has_guess ? 1 : 0);
  float best = unbounded;
  // The winner's turn is the last of the same loop, so that `run` is compiled once.
  for (int turn = 0; turn < entrants + (entrants > 1 ? 1 : 0); ++turn) {
    const bool racing = entrants > 1 && turn < entrants;
    if (turn < entrants) {
      solver.seed(turn);
    } else {
      solver.resume(plan);
    }
    solver.run(racing ? solver.race_length() : s.max_iterations);
    const float score = solver.score(turn, solver.progress().cost);
    if (racing && turn > 0 && !(score < best)) continue;
    best = score;
    solver.save(plan);
  }
  plan.sequence = context.sequence;
}

}  // namespace takt::mpc
