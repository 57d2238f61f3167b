/* The C interface of the ecoc runtime: load a model file and predict. docs/embedding.md shows it
 * in use.
 *
 * A model is immutable, and any number of threads may share it. Each predicts through a workspace
 * of its own; a prediction that succeeds neither allocates nor locks. No exception escapes. */
#ifndef ECOC_H
#define ECOC_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(_WIN32)
#define ECOC_API __attribute__((visibility("default")))
#elif defined(_WIN32) && defined(ECOC_EXPORTS)
#define ECOC_API __declspec(dllexport)
#else
#define ECOC_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ecoc_model ecoc_model;
typedef struct ecoc_workspace ecoc_workspace;

typedef enum ecoc_status {
    ECOC_OK = 0,
    ECOC_INVALID_ARGUMENT = 1,
    ECOC_NON_FINITE = 2, /* a row holds NaN or infinity, or overflows */
    ECOC_OUT_OF_MEMORY = 3,
    ECOC_IO_ERROR = 4,
    ECOC_NOT_A_MODEL = 5,
    ECOC_TRUNCATED = 6,
    ECOC_DAMAGED = 7,
    ECOC_NEWER_FORMAT = 8,
    ECOC_INTERNAL_ERROR = 9
} ecoc_status;

/* The cause of this thread's last failure. */
ECOC_API const char* ecoc_last_error(void);

/* "avx512", "avx2", "neon" or "portable". */
ECOC_API const char* ecoc_instruction_set(void);

/* With ECOC_IN_PLACE the file is mapped, or the buffer borrowed, rather than copied. It must then
 * stay unchanged until the model and its workspaces are freed. */
enum { ECOC_COPY = 0, ECOC_IN_PLACE = 1 };

/* `path` is UTF-8. On failure, *model is NULL. */
ECOC_API ecoc_status ecoc_load_file(const char* path, int mode, ecoc_model** model);
ECOC_API ecoc_status ecoc_load_buffer(const void* bytes, size_t size, int mode, ecoc_model** model);
ECOC_API void ecoc_free_model(ecoc_model* model);

/* Each is 0 for a NULL model. */
ECOC_API size_t ecoc_n_features(const ecoc_model* model);
ECOC_API size_t ecoc_n_classes(const ecoc_model* model);
ECOC_API int ecoc_has_probabilities(const ecoc_model* model);

/* UTF-8 that lives as long as the model, or NULL if there is none. A numeric label is written out.
 * `length` may be NULL. */
ECOC_API const char* ecoc_label_text(const ecoc_model* model, int32_t class_index, size_t* length);
ECOC_API const char* ecoc_feature_name(const ecoc_model* model, size_t feature, size_t* length);

/* These fail where the model's labels are of another kind. */
ECOC_API ecoc_status ecoc_label_integer(const ecoc_model* model, int32_t class_index,
                                        int64_t* label);
ECOC_API ecoc_status ecoc_label_real(const ecoc_model* model, int32_t class_index, double* label);

/* A workspace keeps what it needs of its model, so the two may be freed in either order. */
ECOC_API ecoc_status ecoc_create_workspace(const ecoc_model* model, ecoc_workspace** workspace);
ECOC_API void ecoc_free_workspace(ecoc_workspace* workspace);

ECOC_API ecoc_status ecoc_predict_one(ecoc_workspace* workspace, const float* row,
                                      size_t n_features, int32_t* class_index);
ECOC_API ecoc_status ecoc_predict_one_f64(ecoc_workspace* workspace, const double* row,
                                          size_t n_features, int32_t* class_index);

enum { ECOC_FLOAT32 = 0, ECOC_FLOAT64 = 1, ECOC_UINT8 = 2 };

/* A batch. It is dense, row after row, where `row_starts` is NULL, and CSR otherwise; CSR indices
 * may be unsorted, and repeated ones add up. */
typedef struct ecoc_rows {
    int type; /* of `values`, whatever the model's precision */
    const void* values;
    size_t n_rows;
    size_t n_features;
    const int64_t* row_starts; /* n_rows + 1 */
    const int32_t* indices;    /* row_starts[n_rows] */
} ecoc_rows;

/* Results are n_rows, n_rows x k with the best first, or n_rows x n_classes. */
ECOC_API ecoc_status ecoc_predict(ecoc_workspace* workspace, const ecoc_rows* rows,
                                  int32_t* class_indices);
ECOC_API ecoc_status ecoc_top_k(ecoc_workspace* workspace, const ecoc_rows* rows, size_t k,
                                int32_t* class_indices);
ECOC_API ecoc_status ecoc_scores(ecoc_workspace* workspace, const ecoc_rows* rows, double* scores);
ECOC_API ecoc_status ecoc_probabilities(ecoc_workspace* workspace, const ecoc_rows* rows,
                                        double* probabilities);

#ifdef __cplusplus
}
#endif

#endif
