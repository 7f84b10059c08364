#include "swc/learner/trainer.hpp"

namespace takt::swc::learner {

Result<> Trainer::init(const network::Training& training, Lane* lane) {
  training_ = training;
  if (lane != nullptr) return capture(*lane);
  host_ = std::make_unique<HostMemory>();
  shared_ = &host_->shared;
  return {};
}

Result<> Trainer::capture(Lane& lane) {
  if constexpr (TAKT_WITH_CUDA) {
    const auto shared = lane.pinned<Shared>();
    if (!shared) return fail(shared.error());
    const auto model = lane.device<network::Model>();
    if (!model) return fail(model.error());
    const auto gradients = lane.device<network::Gradients>();
    if (!gradients) return fail(gradients.error());
    shared_ = *shared;

    const auto load = lane.capture(
        [&](Stream stream) { network::enqueue_load(stream, &shared_->model, model->address); });
    if (!load) return fail(load.error());
    const auto train = lane.capture([&](Stream stream) {
      network::enqueue_train(stream, training_, &shared_->batch, model->address, gradients->address,
                             &shared_->update);
    });
    if (!train) return fail(train.error());
    load_ = *load;
    train_ = *train;
    // Warms both graphs. The learner restarts before its first step, so nothing of this stays.
    if (!restart(0) || step() == nullptr) return fail("training failed on the GPU");
    return {};
  }
  return fail("the learner was given a lane, but takt was built without CUDA");
}

bool Trainer::restart(std::uint64_t seed) noexcept {
  network::initialise(training_, seed, shared_->model);
  return host_ || load_->replay();
}

const network::Update* Trainer::step() noexcept {
  if (host_) {
    network::train(training_, shared_->batch, shared_->model, host_->gradients, shared_->update);
  } else if (!train_->replay()) {
    return nullptr;
  }
  return &shared_->update;
}

}  // namespace takt::swc::learner
