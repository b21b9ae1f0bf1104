/* A profile as the `profile` member of a result's record. hiplens-results(5) describes its keys. */
#pragma once

#include "run/profile/profile.h"

json_t *profile_record(const Profile *profile);

/* Adds each kernel's instructions to what profile_record made. */
void profile_record_add_listings(json_t *record, const Profile *profile);
