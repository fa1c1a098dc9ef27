const createError = require('http-errors');
const { pick } = require('lodash');
const { Listing } = require('../models');
const { copyFilters, paginate, sameId } = require('../utils');

const EDITABLE = ['title', 'category', 'price', 'published'];

async function loadOwned(user, id) {
  const listing = await Listing.findById(id);
  if (!listing) throw createError(404, 'No such listing');
  if (!sameId(listing.seller, user.id) && user.role !== 'admin') throw createError(403);
  return listing;
}
exports.search = (query) => {
  const filter = { published: true };
  copyFilters(filter, query, ['category', 'seller']);
  if (query.minPrice) filter.price = { $gte: Number(query.minPrice) || 0 };
  return paginate(Listing, filter, query);
};
exports.create = (user, body) => Listing.create({ ...pick(body, EDITABLE), seller: user.id });
exports.update = async (user, id, body) => {
  const listing = await loadOwned(user, id);
  Object.assign(listing, pick(body, EDITABLE));
  return listing.save();
};
exports.remove = async (user, id) => {
  await loadOwned(user, id);
  await Listing.deleteOne({ _id: id });
};
