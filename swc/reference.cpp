#include "swc/reference.hpp"

#include <takt/component.hpp>

#include "swc/arbiter/arbiter.hpp"
#include "swc/control/control.hpp"
#include "swc/emergency/emergency.hpp"
#include "swc/learner/learner.hpp"

namespace takt::swc {

std::vector<ComponentType> reference_components() {
  return {component_type<Emergency>("Emergency"), component_type<Control>("Control"),
          component_type<Arbiter>("Arbiter"), component_type<Learner>("Learner")};
}

}  // namespace takt::swc
