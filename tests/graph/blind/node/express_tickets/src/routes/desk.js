const router = require('express').Router();
const permit = require('../middleware/permit');
const tickets = require('../repositories/tickets');

router.use(permit('desk:work'));

router.get('/queue', async (req, res) => {
  res.json(await tickets.queue());
});

router.post('/tickets/:id/claim', async (req, res) => {
  res.json(await tickets.update(req.params.id, { assignee_id: req.user.id }));
});

router.delete('/tickets/:id', permit('ticket:purge'), async (req, res) => {
  await tickets.remove(req.params.id);
  res.sendStatus(204);
});

module.exports = router;
