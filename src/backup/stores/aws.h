#pragma once

#include <string_view>

// What S3 and STS have in common.
namespace quorate::stores {

// Under which the region's services have their names.
std::string_view aws_domain(std::string_view region);

// Whether an error of this name may pass, although its status is often 400.
bool is_passing_aws_error(std::string_view name);

}  // namespace quorate::stores
