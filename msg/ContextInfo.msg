# One learned context.

uint32 id                    # Permanent, never 0.
string name                  # As given by a user, or else made from its most telling objects.
bool named                   # Whether a user gave the name.
uint32 layer                 # 0 is the finest.
uint32 parent_id             # 0 at the top.
uint32 scenes                # How many scenes it was learned from.
LabelProbability[] objects   # Most telling first.
string[] untaught            # Likewise, its untaught things and its furniture.
uint32[] kind_ids            # Of those things.
string suggestion            # With `models`: a name such as "kitchen", or empty.
