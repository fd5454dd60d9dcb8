// Each function adds to a Description those settings of one part of a request that affect the rows.

#pragma once

#include "core/dataset/description.h"
#include "core/dataset/recipe.h"
#include "core/feed/layout.h"

namespace tokenfeed {

void Describe(const Columns& columns, Description& out);

// The options that change ids or labels, and any chat templates.
void DescribeOptions(const Recipe& recipe, Description& out);

// The tokenizer, the columns, the options, and the unit of offsets.
void Describe(const Recipe& recipe, Description& out);

void Describe(const Layout& layout, Description& out);

}  // namespace tokenfeed
