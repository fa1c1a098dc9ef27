const express = require('express');
const mongoose = require('mongoose');
const passport = require('passport');
const payments = require('./controllers/payment.controller');

const app = express();
passport.use('jwt', require('./config/passport'));
app.post('/webhooks/stripe', express.raw({ type: 'application/json' }), payments.webhook);
app.use(express.json());
app.use(passport.initialize());
app.use('/api', require('./routes'));
app.use((err, req, res, next) => res.status(err.status || 500).json({ message: err.message }));
mongoose.connect(process.env.MONGO_URL).then(() => app.listen(process.env.PORT || 3000));
