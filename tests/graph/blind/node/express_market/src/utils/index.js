exports.catchAsync = (fn) => (req, res, next) => Promise.resolve(fn(req, res, next)).catch(next);
exports.sameId = (a, b) => String(a || '') === String(b || '');
exports.copyFilters = (filter, query, keys) => {
  keys.forEach((key) => {
    if (query[key]) filter[key] = String(query[key]);
  });
};
exports.paginate = async (Model, filter, query) => {
  const limit = Math.min(Number(query.limit) || 20, 100);
  const skip = Number(query.offset ?? 0);
  const [items, total] = await Promise.all([
    Model.find(filter).sort('-createdAt').skip(skip).limit(limit),
    Model.countDocuments(filter),
  ]);
  return { items, total };
};
