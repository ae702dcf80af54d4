// Compiles the fmt library's own functions once, for all folders. Debian and Ubuntu ship them only as a shared library,
// which the runner must not need.
#ifndef FMT_HEADER_ONLY

#include <locale>

#include <fmt/format-inl.h>

// fmt's headers declare these templates, and expect the library to instantiate them.
namespace fmt::detail {

template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template locale_ref::locale_ref(const std::locale&);
template std::locale locale_ref::get<std::locale>() const;
template thousands_sep_result<char> thousands_sep_impl(locale_ref);
template char decimal_point_impl(locale_ref);

}  // namespace fmt::detail

#endif
