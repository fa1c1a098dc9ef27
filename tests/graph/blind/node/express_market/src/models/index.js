const mongoose = require('mongoose');
const { Schema } = mongoose;
const ref = (model) => ({ type: Schema.Types.ObjectId, ref: model, required: true });

const userSchema = new Schema({
  name: String,
  email: { type: String, required: true, unique: true },
  password: { type: String, required: true, select: false },
  role: { type: String, enum: ['buyer', 'seller', 'admin'], default: 'buyer' },
  banned: { type: Boolean, default: false },
  tokenVersion: Number,
});
const listingSchema = new Schema({
  seller: ref('User'),
  title: { type: String, required: true },
  category: String,
  price: { type: Number, required: true, min: 0 },
  published: { type: Boolean, default: false },
}, { timestamps: true });
const orderSchema = new Schema({
  buyer: ref('User'),
  seller: ref('User'),
  listing: ref('Listing'),
  total: Number,
  address: String,
  status: { type: String, enum: ['pending', 'paid', 'shipped', 'cancelled'], default: 'pending' },
}, { timestamps: true });
orderSchema.index({ buyer: 1, createdAt: -1 });
const favoriteSchema = new Schema({ user: ref('User'), listing: ref('Listing') });
favoriteSchema.index({ user: 1, listing: 1 }, { unique: true });

module.exports = {
  User: mongoose.model('User', userSchema),
  Listing: mongoose.model('Listing', listingSchema),
  Order: mongoose.model('Order', orderSchema),
  Favorite: mongoose.model('Favorite', favoriteSchema),
};
