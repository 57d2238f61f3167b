/* Loops for bench_embedded.py to time, so that no call from Python is counted for each row. */
#include <ecoc/ecoc.h>

static ecoc_workspace* workspace;

int open_model(const char* path) {
    ecoc_model* model;
    ecoc_free_workspace(workspace);
    ecoc_load_file(path, ECOC_COPY, &model);
    const int status = ecoc_create_workspace(model, &workspace);
    ecoc_free_model(model);
    return status;
}

int row_by_row(const float* x, size_t n_rows, size_t n_features, int32_t* classes) {
    int status = ECOC_OK;
    for (size_t row = 0; row < n_rows; ++row)
        status |= ecoc_predict_one(workspace, x + row * n_features, n_features, classes + row);
    return status;
}

int in_batches(const float* x, size_t n_rows, size_t n_features, int32_t* classes, int n_times) {
    const ecoc_rows rows = {ECOC_FLOAT32, x, n_rows, n_features, NULL, NULL};
    int status = ECOC_OK;
    while (n_times-- > 0) status |= ecoc_predict(workspace, &rows, classes);
    return status;
}
