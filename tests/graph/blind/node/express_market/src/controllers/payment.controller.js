const stripe = require('stripe')(process.env.STRIPE_KEY);
const { Order } = require('../models');
const { catchAsync } = require('../utils');

exports.webhook = catchAsync(async (req, res) => {
  let event;
  try {
    event = stripe.webhooks.constructEvent(req.body, req.headers['stripe-signature'] || '', process.env.STRIPE_WEBHOOK_SECRET);
  } catch (err) {
    return res.status(400).send('Bad signature');
  }
  if (event.type === 'payment_intent.succeeded') {
    await Order.updateOne({ _id: event.data.object.metadata.orderId }, { status: 'paid' });
  }
  res.json({ received: true });
});
