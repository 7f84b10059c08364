#include <takt/fields.hpp>
