#pragma once

#include <oniguruma.h>

namespace tokenfeed {

// UTF-8 for Oniguruma, with the character classes and case pairs of Unicode 16 in the place of the
// installed library's. The library must have been initialized.
OnigEncoding Unicode16Encoding();

// The same, but slower, as it passes checkpoints while a match steps through characters. Work that
// is stopped at one cannot leave the match, and so throws at the first checkpoint after it.
OnigEncoding PausingUnicode16Encoding();

}  // namespace tokenfeed
