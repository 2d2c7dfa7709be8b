#include "fuzz/case/pasted.h"

#include "oracle/tensor/dtype.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const struct {
  const char *name, *own;
} KEYS[] = {
    {"size", "shape"}, {"sizes", "shape"}, {"stride", "strides"}, {"storage_offset", "offset"}};

/* Beyond the names in the table of dtypes. */
static const struct {
  const char *name;
  dtype in_torch, in_numpy;
} OTHER_NAMES[] = {
    {"float", DTYPE_F32, DTYPE_F64},
    {"int", DTYPE_I32, DTYPE_I64},
    {"int_", DTYPE_I64, DTYPE_I64},
    {"f2", DTYPE_F16, DTYPE_F16},
    {"f4", DTYPE_F32, DTYPE_F32},
    {"HalfTensor", DTYPE_F16, DTYPE_F16},
    {"FloatTensor", DTYPE_F32, DTYPE_F32},
    {"DoubleTensor", DTYPE_F64, DTYPE_F64},
    {"BFloat16Tensor", DTYPE_BF16, DTYPE_BF16},
    {"IntTensor", DTYPE_I32, DTYPE_I32},
    {"LongTensor", DTYPE_I64, DTYPE_I64},
    {"ByteTensor", DTYPE_U8, DTYPE_U8},
    {"BoolTensor", DTYPE_BOOL, DTYPE_BOOL},
    {"cfloat", DTYPE_C64, DTYPE_C128},
    {"half", DTYPE_F16, DTYPE_F16},
    {"single", DTYPE_F32, DTYPE_F32},
    {"double", DTYPE_F64, DTYPE_F64},
    {"cdouble", DTYPE_C128, DTYPE_C128},
    {"short", DTYPE_I16, DTYPE_I16},
    {"long", DTYPE_I64, DTYPE_I64},
    {"fp16", DTYPE_F16, DTYPE_F16},
    {"fp32", DTYPE_F32, DTYPE_F32},
    {"fp64", DTYPE_F64, DTYPE_F64},
};

static bool starts_with(const char *text, const char *start) {
  return strncasecmp(text, start, strlen(start)) == 0;
}

/* NumPy's "<f4": a byte order, a kind, and a size in bytes. */
static bool read_type_string(const char *name, dtype *type) {
  if (!*name || !strchr("<=|", *name) || !name[1]) return false;
  const long bytes = strtol(name + 2, NULL, 10);
  phrase own = {"bool"};
  if (strcmp(name, "|b1") != 0)
    PRINT_TO(own.text, "%c%ld", name[1], bytes > 0 && bytes <= 16 ? 8 * bytes : 0);
  return dtype_from_name(own.text, type);
}

static bool rename_dtype(json_t *tensor, error *err) {
  const char *given = text_at(tensor, "dtype");
  /* As in "dtype('float32')" and "<class 'numpy.float32'>". */
  const char *quoted = strchr(given, '\'');
  phrase name;
  PRINT_TO(name.text, "%.*s", quoted ? (int)strcspn(quoted + 1, "'") : 99,
           quoted ? quoted + 1 : given);
  const char *last = strrchr(name.text, '.') ? strrchr(name.text, '.') + 1 : name.text;
  if (*name.text == '>')
    return FAIL(err,
                "dtype '%s' has the other byte order; give the plain dtype, and \"swapped\": true",
                name.text);
  dtype type;
  bool known = dtype_from_name(name.text, &type) || read_type_string(name.text, &type);
  for (int i = 0; !known && i < COUNT_OF(OTHER_NAMES); i++) {
    const dtype in_torch = OTHER_NAMES[i].in_torch, in_numpy = OTHER_NAMES[i].in_numpy;
    if (strcasecmp(last, OTHER_NAMES[i].name) != 0) continue;
    const bool is_numpys = starts_with(name.text, "np.") || starts_with(name.text, "numpy.");
    if (in_torch != in_numpy && !is_numpys && !starts_with(name.text, "torch."))
      return FAIL(err, "dtype '%s' is %s in PyTorch and %s in NumPy; write the one that you mean",
                  name.text, DTYPES[in_torch].name, DTYPES[in_numpy].name);
    type = is_numpys ? in_numpy : in_torch;
    known = true;
  }
  if (known) json_object_set_new(tensor, "dtype", json_string(DTYPES[type].name));
  return true;
}

static bool rename_keys(json_t *object, bool is_tensor, error *err) {
  const char *key;
  json_t *value;
  void *next;
  json_object_foreach_safe(object, next, key, value) {
    phrase own;
    PRINT_TO(own.text, "%s", key);
    if (strlen(own.text) != strlen(key)) continue;
    for (char *c = own.text; *c; c++) *c = (char)tolower((unsigned char)*c);
    for (int i = 0; is_tensor && i < COUNT_OF(KEYS); i++)
      if (strcmp(own.text, KEYS[i].name) == 0) PRINT_TO(own.text, "%s", KEYS[i].own);
    if (strcmp(own.text, key) == 0) continue;
    if (json_object_get(object, own.text))
      return FAIL(err, "'%s' is another name for '%s'; give only one of them", key, own.text);
    json_object_set(object, own.text, value);
    json_object_del(object, key);
  }
  return true;
}

static bool rename_in_case(json_t *json, error *err) {
  if (!rename_keys(json, false, err)) return false;
  const char *name;
  json_t *tensor;
  json_object_foreach(json_object_get(json, "tensors"), name, tensor) {
    if (!rename_keys(tensor, true, err) || !rename_dtype(tensor, err))
      return FAIL_AT(err, "tensors.%.80s", name);
  }
  return true;
}

bool use_own_names(json_t *json, error *err) {
  if (!rename_in_case(json, err)) return false;
  size_t place;
  json_t *earlier;
  json_array_foreach(json_object_get(json, "before"), place, earlier) {
    if (!rename_in_case(earlier, err)) return FAIL_AT(err, "before[%zu]", place);
  }
  return true;
}
