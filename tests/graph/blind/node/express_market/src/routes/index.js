const { Router } = require('express');
const { auth, atLeast } = require('../middleware/auth');
const users = require('../controllers/user.controller');
const market = require('../controllers/market.controller');

const router = Router();
router.post('/auth/register', users.register);
router.post('/auth/login', users.login);
router.route('/me').get(auth, users.me).patch(auth, users.updateMe);
router.get('/listings', market.search);
router.post('/listings', auth, atLeast('seller'), market.createListing);
router.patch('/listings/:id', auth, atLeast('seller'), market.updateListing);
router.delete('/listings/:id', auth, atLeast('seller'), market.deleteListing);
router.post('/favorites', auth, market.addFavorite);
router.delete('/favorites/:id', auth, market.removeFavorite);

const orders = Router();
orders.use(auth);
orders.get('/', market.listOrders);
orders.post('/', market.createOrder);
orders.get('/:id', market.getOrder);
orders.post('/:id/ship', atLeast('seller'), market.shipOrder);
router.use('/orders', orders);

const admin = Router();
admin.get('/users', users.list);
admin.post('/users/:id/ban', users.ban);
router.use('/admin', auth, atLeast('admin'), admin);

module.exports = router;
