/* Fitting, evaluating, applying and saving models.
 *
 * A call that takes a table fails with HY_BAD_DATA if that lacks a column or rows that it needs, or
 * has a value that cannot be used. One that takes a model fails with HY_BAD_USAGE if the method has
 * no such ability. docs/choosing.md gives the cost of each method. No result refers to the table or
 * the model that it came from. */
#ifndef HYALO_MODEL_H
#define HYALO_MODEL_H

#include "base.h"
#include "report.h"
#include "table.h"

/* The input columns, the fitted steps and the fitted method. It never changes once made. */
typedef struct hy_model hy_model;

/* Learns from `table`, at the cost of the method.
 * Options: target, model, step (repeats), task, ignore, weight, exposure, group, time, gap,
 * independent, seed, metric, positive, threshold, cost, calibrate, intervals, effects, inner_folds,
 * pool, scale, label, `sketch=true`, which keeps some rows for drawing a model of one or two
 * numbers, and `prepare=false`, which gives the method the columns exactly as they are. With folds,
 * holdout or repeats, with `predictions`, or with no `model`, it first evaluates as hy_cv does.
 * `report` and `predictions` may be NULL. */
HY_API hy_status hy_fit(const hy_context *context, const hy_table *table, hy_options options,
                        hy_model **model, hy_report **report, hy_table **predictions,
                        hy_error *error);

typedef enum {
    HY_WARM_START, /* a linear model starts from the earlier one, and a forest or network adds to it
                    */
    HY_LEAVES_ALONE /* a tree or forest keeps the earlier splits, and takes its leaves from the rows
                     */
} hy_refitting;

/* hy_fit from an `earlier` model of the same method and columns. Both have `prepare=false` and no
 * steps. For batches that may lack a class, `all_classes=true` takes the target's levels as they
 * are listed. For several targets, fit a tree to one with the others listed in the option `joint`,
 * so that its splits serve them all, and then refit its leaves to each of those. */
HY_API hy_status hy_refit(const hy_context *context, const hy_model *earlier, const hy_table *table,
                          hy_refitting what, hy_options options, hy_model **model, hy_error *error);

/* One tree of a forest with `keep_nodes=true`, or one round of boost, in time linear in its size.
 * The first round includes the base. Unlike other results, it needs the `ensemble` to outlive it.
 */
HY_API hy_status hy_member(const hy_context *context, const hy_model *ensemble, size_t index,
                           hy_model **member, hy_error *error);

/* Scores each `model` out of sample on shared folds, at the cost of one fit per model and fold.
 * Options: those of hy_fit, and folds, holdout, repeats, importance, by.
 * `predictions`, unless NULL, receives the best model's prediction for each held-out row. */
HY_API hy_status hy_cv(const hy_context *context, const hy_table *table, hy_options options,
                       hy_report **report, hy_table **predictions, hy_error *error);

/* The whole analysis, to render as "html". With a `target` it has the options of hy_cv, and costs
 * that and a few fits more. Without one it clusters and maps the rows, and takes
 * ignore, weight, step, seed, pool and scale. `color` names the column that colours the maps,
 * `label` one that names the rows, and `rows=false` leaves aggregates alone. `predictions` is as
 * for hy_cv, of the chosen model. */
HY_API hy_status hy_make_report(const hy_context *context, const hy_table *table,
                                hy_options options, hy_report **report, hy_table **predictions,
                                hy_error *error);

/* Fits an embedding and maps the rows to dim1, dim2..., at the cost of the method.
 * Options: model (pca), step (repeats), ignore, target (which is only left out), weight, seed,
 * pool, scale, prepare, `color` and `label` for the figure, and `keep`, which copies columns in
 * front. `report` and `coordinates` may be NULL.
 */
HY_API hy_status hy_embed(const hy_context *context, const hy_table *table, hy_options options,
                          hy_model **model, hy_report **report, hy_table **coordinates,
                          hy_error *error);

/* Fits a clustering and gives each row's `cluster`, from 1, at the cost of the method. It has the
 * options of hy_embed, with hclust or for many rows kmeans as the model, and the report compares
 * the clusters with any `target`. */
HY_API hy_status hy_cluster(const hy_context *context, const hy_table *table, hy_options options,
                            hy_model **model, hy_report **report, hy_table **clusters,
                            hy_error *error);

/* A new model from another cut of a hierarchy, and the `cluster` of each of its rows, in linear
 * time. Options: `clusters` or `height`; with neither it chooses. `report` and `clusters` may be
 * NULL. */
HY_API hy_status hy_cut(const hy_context *context, const hy_model *hierarchy, hy_options options,
                        hy_model **model, hy_report **report, hy_table **clusters, hy_error *error);

/* Reads a file as hy_table_read does, giving the model's columns the types they had in training.
 * It has the same cost and errors. */
HY_API hy_status hy_table_read_for(const hy_context *context, const hy_model *model,
                                   const char *path, hy_options options, hy_table **table,
                                   hy_error *error);

/* A new table with a `prediction` for each row, in time linear in the rows. Columns are matched by
 * name. Options: `proba=true` adds p_<class> columns, `scores=true` adds score_<class> columns,
 * `contributions=true` adds `base` and from_<term> columns, `interval` adds `lower` and `upper`,
 * `reasons` adds that many of reason_1..., the terms that did most for the prediction,
 * `leaf=true` adds the position of a tree's `leaf` in its state, `pairs=true` adds pair_1... for a
 * model that decides between each pair of classes, and `keep` copies columns in front. */
HY_API hy_status hy_predict(const hy_context *context, const hy_model *model, const hy_table *table,
                            hy_options options, hy_table **predictions, hy_error *error);

/* A new table of the rows after the model's steps, in time linear in the rows.
 * Options: `keep`; `sparse=true` puts the result in the sparse block instead of in columns, and
 * `names=false` leaves that unnamed; `inverse=true` maps the dimensions of a pca back to its
 * columns. */
HY_API hy_status hy_transform(const hy_context *context, const hy_model *model,
                              const hy_table *table, hy_options options, hy_table **transformed,
                              hy_error *error);

/* A new table of synthetic rows from a Bayes model, with their class last, in time linear in its
 * cells. Options: rows (10), class, seed. */
HY_API hy_status hy_sample(const hy_context *context, const hy_model *model, hy_options options,
                           hy_table **rows, hy_error *error);

/* Scores predictions against the table's target column, at the cost of hy_predict, and with
 * `importance` of that for each column. Options: target, weight, positive, metric, cost, by,
 * importance, effects, seed. */
HY_API hy_status hy_score(const hy_context *context, const hy_model *model, const hy_table *table,
                          hy_options options, hy_report **report, hy_error *error);

/* How the table's columns differ from those that the model learnt from, in time linear in its
 * cells. There are no options. */
HY_API hy_status hy_drift(const hy_context *context, const hy_model *model, const hy_table *table,
                          hy_options options, hy_report **report, hy_error *error);

/* The model, readably, in time about linear in its size. Options: `depth` limits the levels of a
 * tree, and `rules=true` gives a tree or rule list as written rules. */
HY_API hy_status hy_show(const hy_context *context, const hy_model *model, hy_options options,
                         hy_report **report, hy_error *error);

/* Why each row got its prediction, in time and memory linear in the rows and their reasons.
 * Options: `row` picks one, and `label` names them by a column. */
HY_API hy_status hy_explain(const hy_context *context, const hy_model *model, const hy_table *table,
                            hy_options options, hy_report **report, hy_error *error);

/* What a model's contributions are about. A term is an input column or a word. A score is the
 * prediction of a regression, one number for two classes, or one for each class or pair of more;
 * docs/models.md says which for each method. */
typedef struct hy_terms {
    size_t n_terms, n_scores;
    const char *const *terms, *const *scores;
    const double *bases; /* of each score */
} hy_terms;

/* Lists them, in time linear in their number. Errors: HY_BAD_USAGE for a method that has none. */
HY_API hy_status hy_list_terms(const hy_model *model, hy_terms **terms, hy_error *error);
HY_API void hy_terms_free(hy_terms *terms);

/* Writes what each term adds to each score of each row, in time linear in their number. That of row
 * i, term j and score k goes to amounts[(i * n_terms + j) * n_scores + k]. A row's amounts and the
 * base add up to its score. */
HY_API hy_status hy_contributions(const hy_context *context, const hy_model *model,
                                  const hy_table *table, double *amounts, hy_error *error);

/* Writes the distances to the `k` training rows of a knn model that are nearest to each row,
 * nearest first, and their numbers in the training table. Each array has room for k for each row.
 */
HY_API hy_status hy_neighbors(const hy_context *context, const hy_model *model,
                              const hy_table *table, size_t k, double *distances, int64_t *rows,
                              hy_error *error);

/* The whole model as code (docs/export.md), in time about linear in its size. Free it with
 * hy_text_free. Options: `to` (c, sql or dot); `proba`, `interval` and `reasons`, as in hy_predict;
 * for C, `name`; for SQL, `table`, `schema`, `dialect` and `keep`. */
HY_API hy_status hy_export(const hy_context *context, const hy_model *model, hy_options options,
                           char **text, hy_error *error);

/* The same with its size, which `to=onnx` needs. */
HY_API hy_status hy_export_bytes(const hy_context *context, const hy_model *model,
                                 hy_options options, char **bytes, size_t *size, hy_error *error);

/* Reads written rules (docs/rules.md) from a file and reports their conflicts and gaps, in time
 * that grows with the square of their number. `table` may be NULL, or gives the rows to count.
 * `model`, unless NULL, receives a model that takes the first rule to apply. Options: target, task.
 * Errors: HY_IO_FAILED, and HY_BAD_DATA with the line of a rule that cannot be read. */
HY_API hy_status hy_rules(const hy_context *context, const char *path, const hy_table *table,
                          hy_options options, hy_model **model, hy_report **report,
                          hy_error *error);

/* The model file (docs/model-format.md). Saving replaces `path` atomically, and loading checks
 * every field. All four are linear in the size of the model. Free the text with hy_text_free.
 * Errors: HY_IO_FAILED for a path, and HY_BAD_MODEL for what is not a whole model of this or an
 * earlier release. */
HY_API hy_status hy_model_save(const hy_model *model, const char *path, hy_error *error);
HY_API hy_status hy_model_load(const char *path, hy_model **model, hy_error *error);
HY_API hy_status hy_model_to_text(const hy_model *model, char **text, hy_error *error);
HY_API hy_status hy_model_from_text(const char *text, size_t length, hy_model **model,
                                    hy_error *error);

/* How many training rows the model holds, and so its file too (docs/privacy.md). */
HY_API size_t hy_model_training_rows(const hy_model *model);

HY_API void hy_model_free(hy_model *model);

/* The name of method or step number `index`, or NULL past the last. It is never freed. */
HY_API const char *hy_method_name(size_t index);

/* A method's purpose and parameters, or for NULL the list of methods. Errors: HY_BAD_USAGE for
 * an unknown name. */
HY_API hy_status hy_method_help(const char *name, hy_report **report, hy_error *error);

#endif
