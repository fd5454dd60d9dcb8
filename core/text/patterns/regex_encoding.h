#pragma once

#include <oniguruma.h>

namespace tokenfeed {

// UTF-8 for Oniguruma, with the character classes and case pairs of Unicode 16 in the place of the
// installed library's. The library must have been initialized.
OnigEncoding Unicode16Encoding();

}  // namespace tokenfeed
