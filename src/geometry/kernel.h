/* Kernel functions, evaluated in blocks. Every kernel method goes through here. */
#ifndef HY_GEOMETRY_KERNEL_H
#define HY_GEOMETRY_KERNEL_H

#include "core/params.h"
#include "linalg/matrix.h"

enum {
    HY_LINEAR_KERNEL,
    HY_POLY_KERNEL,
    HY_RBF_KERNEL,
    HY_SIGMOID_KERNEL,
    HY_COSINE_KERNEL,
    HY_PRECOMPUTED_KERNEL,
    HY_N_KERNELS
};
extern const char *const hy_kernel_names[HY_N_KERNELS];
enum { HY_GAMMA_VARIANCE = HY_WORD(0), HY_GAMMA_SCALE = HY_WORD(1), HY_GAMMA_AUTO = HY_WORD(2) };

typedef struct {
    int kernel;
    double gamma, coef0;
    int64_t degree;
} hy_kernel;

/* For a parameter table whose struct starts with a hy_kernel. */
// clang-format off
#define HY_KERNEL_PARAMS(usual, constant) HY_KERNEL_PARAMS_AMONG(usual, constant, "", "")
#define HY_ALL_KERNEL_PARAMS(usual, constant) \
    HY_KERNEL_PARAMS_AMONG(usual, constant, "|sigmoid|cosine|precomputed", \
                           "; sigmoid is tanh(gamma x.y + coef0), and precomputed takes a " \
                           "column of kernel values for each training row")
#define HY_KERNEL_PARAMS_AMONG(usual, constant, more_words, more_help) \
    {HY_PARAM(hy_kernel, kernel, HY_CHOICE), usual, "linear|poly|rbf" more_words, \
     .help = "x.y, (gamma x.y + coef0)^degree, or exp(-gamma |x - y|^2)" more_help}, \
    {HY_PARAM(hy_kernel, gamma, HY_REAL), "variance", "variance|scale|auto", .max = 1e100, \
     .positive = true, \
     .help = "The kernel's scale; variance is 1 over the sum of the columns' variances, scale " \
             "is 1 over the columns times the variance of all cells, and auto is 1 over the " \
             "columns"}, \
    {HY_PARAM(hy_kernel, degree, HY_INTEGER), "3", .max = 100, \
     .help = "The degree of the poly kernel"}, \
    {HY_PARAM(hy_kernel, coef0, HY_REAL), constant, .min = -1e100, .max = 1e100, \
     .help = "The constant in the kernel"}
// clang-format on

/* Fails unless precomputed values have a column for each of these training rows. */
bool hy_check_kernel_matrix(hy_run *run, const hy_matrix *x, size_t rows);

/* Replaces a word for gamma by its value for these rows. Gives the point to subtract from every row
 * before multiplying: their mean where that is harmless and keeps products accurate, or else zeros.
 */
double *hy_settle_kernel(hy_run *run, hy_arena *arena, const hy_matrix *x, const double *weights,
                         hy_kernel *kernel);

/* Points laid out to be multiplied by many others. */
typedef struct {
    size_t count, padded; /* padded to a multiple of HY_PANEL */
    size_t panel;         /* the points in each */
    double *panels;       /* [panel][column][point] */
    hy_matrix columns;    /* instead, for sparse points */
    double *norms;        /* squared */
} hy_packed;

bool hy_pack(hy_run *run, hy_arena *arena, const hy_design *points, hy_packed *packed);

/* out[i][j] = the kernel of row i and packed point j, for all j below packed->padded. Both must
 * have the same centre. */
bool hy_kernel_rows(hy_run *run, const hy_kernel *kernel, const hy_design *rows,
                    const hy_packed *packed, double *const *out);

#endif
