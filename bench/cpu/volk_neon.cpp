#include "volk_neon.h"

#define LV_HAVE_NEON 1
#include <volk/volk_complex.h>
// These need the types above.
#include <volk/volk_32fc_32f_dot_prod_32fc.h>
#include <volk/volk_32fc_x2_dot_prod_32fc.h>
#include <volk/volk_8i_s32f_convert_32f.h>

const VolkKernels volk_neon_kernels{volk_8i_s32f_convert_32f_neon,
                                    volk_32fc_x2_dot_prod_32fc_neon_optfmaunroll,
                                    volk_32fc_32f_dot_prod_32fc_neon_unroll};
