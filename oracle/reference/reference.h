/* The built-in targets' references: their definitions, written out in double precision for
 * contiguous tensors. They share no code with kernels/, or they would share its mistakes.
 * docs/builtin-targets.md gives the operands and the formulas. */
#ifndef ORACLE_REFERENCE_REFERENCE_H
#define ORACLE_REFERENCE_REFERENCE_H

#include <layoutfuzz.h>

lf_status reference_lfilter(lf_call *call);
lf_status reference_lfilter_backward(lf_call *call);
lf_status reference_overlap_add(lf_call *call);
lf_status reference_overlap_add_axis0(lf_call *call);
lf_status reference_overlap_add_backward(lf_call *call);
lf_status reference_overlap_add_axis0_backward(lf_call *call);
lf_status reference_batchnorm(lf_call *call);
lf_status reference_batchnorm_backward(lf_call *call);
lf_status reference_categorical_sample(lf_call *call);
lf_status reference_logits_loss(lf_call *call);

#endif
