const { catchAsync } = require('../utils');
const { Favorite } = require('../models');
const listings = require('../services/listing.service');
const orders = require('../services/order.service');

exports.search = catchAsync(async (req, res) => res.json(await listings.search(req.query)));
exports.createListing = catchAsync(async (req, res) => res.status(201).json(await listings.create(req.user, req.body)));
exports.updateListing = catchAsync(async (req, res) => res.json(await listings.update(req.user, req.params.id, req.body)));
exports.deleteListing = catchAsync(async (req, res) => {
  await listings.remove(req.user, req.params.id);
  res.sendStatus(204);
});
exports.addFavorite = catchAsync(async (req, res) => {
  res.status(201).json(await Favorite.create({ user: req.user.id, listing: req.body.listingId }));
});
exports.removeFavorite = catchAsync(async (req, res) => {
  await Favorite.deleteOne({ _id: req.params.id, user: req.user.id });
  res.sendStatus(204);
});
exports.listOrders = catchAsync(async (req, res) => res.json(await orders.list(req.user, req.query)));
exports.createOrder = catchAsync(async (req, res) => res.status(201).json(await orders.create(req.user, req.body)));
exports.getOrder = catchAsync(async (req, res) => res.json(await orders.get(req.user, req.params.id)));
exports.shipOrder = catchAsync(async (req, res) => res.json(await orders.ship(req.user, req.params.id)));
