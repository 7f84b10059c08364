#include "runtime/ecu.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/core/log.hpp"
#include "platform/core/names.hpp"
#include "runtime/parameters.hpp"
#include "scheduler/model/validate.hpp"

namespace takt::runtime {

Result<std::unique_ptr<Ecu>> Ecu::assemble(model::Table table, Registry registry,
                                           const Options& options) {
  std::unique_ptr<Ecu> owner(new Ecu);
  Ecu& ecu = *owner;
  for (const model::Supervision& entity : table.supervision) {
    if (entity.task.empty())
      log::warning(entity.name + " is bound to no task, so nothing supervises it");
  }
  ecu.table_ = std::move(table);
  ecu.registry_ = std::move(registry);
  return ecu.bind_code(options.synthetic)
      .and_then([&] { return ecu.choose_device(options.device); })
      .and_then(
          [&] { return wire(ecu.table_, ecu.registry_, ecu.instances_, ecu.twins_, ecu.on_gpu()); })
      .and_then([&](Wiring wiring) -> Result<std::unique_ptr<executive::PortMemory>> {
        ecu.wiring_ = std::move(wiring);
        if (options.memory) return options.memory(ecu.wiring_.schedule);
        return std::make_unique<executive::HeapMemory>(ecu.wiring_.schedule);
      })
      .and_then([&](std::unique_ptr<executive::PortMemory> memory) {
        ecu.memory_ = std::move(memory);
        return ecu.open_lanes();
      })
      .and_then([&] { return ecu.initialise_components(); })
      .map([&] {
        ecu.dispatcher_ =
            std::make_unique<executive::Dispatcher>(ecu.wiring_.schedule, *ecu.memory_);
        return std::move(owner);
      });
}

Result<Wiring> Ecu::rehearse(model::Table& table, Registry registry, bool synthetic) {
  Ecu ecu;
  ecu.table_ = table;
  ecu.registry_ = std::move(registry);
  return ecu.bind_code(synthetic).and_then([&] {
    table = ecu.table_;
    return wire(table, ecu.registry_, ecu.instances_, ecu.twins_, false);
  });
}

Diagnostics Ecu::create_instance(const model::Component& component, Instances& into) const {
  const ComponentType* code = find_named(registry_, component.type);
  if (code == nullptr || into.contains(component.name)) return {};
  return set_parameters(component, *code, (into[component.name] = code->create()).get());
}

Result<> Ecu::bind_code(bool synthetic) {
  Diagnostics diagnostics = complete_from_code(table_, registry_);
  if (!synthetic) diagnostics.append(missing_code(table_, registry_));
  if (!diagnostics.has_errors()) diagnostics = validate(table_, model::Stage::to_run);
  for (const model::Component& component : table_.components) {
    diagnostics.append(create_instance(component, instances_));
  }
  if (diagnostics.has_errors()) return fail(diagnostics);

  for (const model::Task& task : table_.tasks) {
    if (!has_twin(table_, registry_, task)) continue;
    for (const model::Reference& runnable : task.runnables) {
      create_instance(*find_named(table_.components, runnable.component), twins_);
    }
  }
  return {};
}

Result<> Ecu::choose_device(Device device) {
  const auto uses_gpu = [](const model::Task& task) { return task.gpu.has_value(); };
  if (device == Device::cpu) {
    device_note_ = "as asked";
    return {};
  }
  if (device == Device::automatic &&
      std::none_of(table_.tasks.begin(), table_.tasks.end(), uses_gpu)) {
    device_note_ = "no task has a lane";
    return {};
  }
  auto gpu = gpu::open_gpu();
  device_note_ = gpu ? (*gpu)->name() : gpu.error().all().front().message;
  if (gpu) gpu_ = std::move(*gpu);
  if (gpu || device == Device::automatic) return {};
  return fail(fmt::format("the device 'cuda' was asked for, but {}", device_note_));
}

Result<> Ecu::open_lanes() {
  if (!gpu_) return {};
  std::vector<std::int64_t> wanted;
  for (const model::Lane& lane : table_.lanes) wanted.push_back(lane.priority);
  const auto priorities = gpu::cuda_priorities(wanted, gpu_->priority_range());
  if (!priorities) return fail(table_.lanes.back().where, priorities.error().all().front().message);
  cuda_priorities_ = *priorities;

  for (std::size_t lane = 0; lane < table_.lanes.size(); ++lane) {
    const auto stream = gpu_->create_stream(cuda_priorities_[lane]);
    if (!stream) return fail(stream.error());
    for (std::size_t task = 0; task < table_.tasks.size(); ++task) {
      const auto& work = table_.tasks[task].gpu;
      if (!work || work->lane != table_.lanes[lane].name) continue;
      wiring_.schedule.tasks[task].lane = &gpu_->create_lane(*stream);
    }
  }
  return gpu_->share(memory_->region().data(), memory_->region().size());
}

Result<> Ecu::initialise_components() {
  std::map<const void*, Lane*> lanes;
  for (const executive::TaskSpec& task : wiring_.schedule.tasks) {
    for (const executive::RunnableSpec& runnable : task.runnables) {
      if (runnable.code != nullptr && runnable.code->gpu) lanes[runnable.instance] = task.lane;
    }
  }
  Diagnostics diagnostics;
  for (const model::Component& component : table_.components) {
    const ComponentType* code = find_named(registry_, component.type);
    if (code == nullptr || code->init == nullptr) continue;
    void* instance = instances_.at(component.name).get();
    Result<> ready = code->init(instance, {.lane = lanes[instance]});
    if (ready && twins_.contains(component.name))
      ready = code->init(twins_[component.name].get(), {});
    if (ready) continue;
    for (const Diagnostic& cause : ready.error().all()) {
      diagnostics.error(cause.where.file.empty() ? component.where : cause.where,
                        fmt::format("{} cannot start: {}", component.name, cause.message));
    }
  }
  if (diagnostics.has_errors()) return fail(diagnostics);
  return {};
}

}  // namespace takt::runtime
