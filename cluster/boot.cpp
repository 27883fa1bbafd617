#include "cluster/boot.hpp"
