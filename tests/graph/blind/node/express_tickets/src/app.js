const express = require('express');
const { authenticate } = require('./middleware/authenticate');
const { errorHandler } = require('./lib/errors');

module.exports = function createApp() {
  const app = express();
  app.use('/hooks', require('./routes/hooks'));
  app.use(express.json());

  const api = express.Router();
  api.use('/auth', require('./routes/auth'));
  api.use(authenticate);
  api.use('/tickets', require('./routes/tickets'));
  api.use('/desk', require('./routes/desk'));
  api.use('/users', require('./routes/users'));

  app.use('/api', api);
  app.use(errorHandler);
  return app;
};
