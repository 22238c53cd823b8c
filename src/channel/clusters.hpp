#pragma once

#include "channel/drop.hpp"

namespace undula::channel {

// Steps 5 to 7 of TR 38.901, section 7.5, with the two strongest clusters split in three.
Profile draw_clusters(const Propagation& propagation, const Drop::SiteLink& link, Draws draws);

// A clustered delay line, turned so that its mean angles are these (section 7.7.5.1).
Profile aimed(Profile profile, const Angles& direct);

}  // namespace undula::channel
