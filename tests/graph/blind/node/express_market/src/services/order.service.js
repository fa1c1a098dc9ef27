const createError = require('http-errors');
const { Listing, Order } = require('../models');
const { copyFilters, paginate } = require('../utils');

function scopeToUser(filter, user) {
  if (user.role === 'admin') return;
  filter.$or = [{ buyer: user._id }, { seller: user._id }];
}
exports.list = async (user, query) => {
  const filter = {};
  copyFilters(filter, query, ['status']);
  scopeToUser(filter, user);
  return paginate(Order, filter, query);
};
exports.create = async (user, { listingId, quantity, address }) => {
  const listing = await Listing.findOne({ _id: listingId, published: true });
  if (!listing) throw createError(404);
  const total = listing.price * (quantity ?? 1);
  return Order.create({ buyer: user.id, seller: listing.seller, listing: listing.id, total, address });
};
exports.get = async (user, id) => {
  const order = await Order.findById(id).populate('listing', 'title price');
  if (!order) throw createError(404);
  const involved = [order.buyer, order.seller].some((party) => party.equals(user._id));
  if (!involved) throw createError(403, 'Not your order');
  return order;
};
exports.ship = async (user, id) => {
  const order = await Order.findById(id);
  if (!order) throw createError(404);
  if (order.seller.toString() !== user.id) throw createError(403, 'Not your sale');
  if (order.status !== 'paid') throw createError(409, 'Not paid');
  order.status = 'shipped';
  await order.save();
  return order;
};
