/* Shapley values of trees in SQL: the steps of shapley_tour.h, by window functions. */
#ifndef HY_EXPORT_SQL_SHAPLEY_H
#define HY_EXPORT_SQL_SHAPLEY_H

#include "export/export.h"

/* A term of HY_SHAPLEY, as a JSON object whose keys are the players' numbers. */
void hy_spell_sql_shapley(const hy_printer *p, const hy_term *term, hy_text *out);

/* A term of HY_ITEM, from such an object. */
void hy_spell_sql_item(const hy_printer *p, const hy_term *term, hy_text *out);

/* Tells the user if the formula's Shapley values will take a database long. */
void hy_note_slow_reasons(const hy_formula *f);

#endif
