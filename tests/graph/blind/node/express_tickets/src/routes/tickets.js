const router = require('express').Router();
const { z } = require('zod');
const permit = require('../middleware/permit');
const service = require('../services/tickets');
const tickets = require('../repositories/tickets');
const comments = require('../repositories/comments');

const Draft = z.object({ subject: z.string().min(3).max(200), body: z.string().min(1) });
const Reply = z.object({ body: z.string().min(1) });
const Search = z.object({ q: z.string().optional(), page: z.coerce.number().int().min(1).default(1) });

router
  .route('/')
  .get(async (req, res) => {
    res.json(await tickets.forRequester(req.user.id, Search.parse(req.query)));
  })
  .post(permit('ticket:create'), async (req, res) => {
    res.status(201).json(await tickets.insert({ ...Draft.parse(req.body), requester_id: req.user.id }));
  });

router.get('/summary', async (req, res) => {
  res.json(await service.summary(req.user));
});

router.get('/:id', async (req, res) => {
  res.json(await service.getVisible(req.user, req.params.id));
});

router.patch('/:id', async (req, res) => {
  res.json(await service.edit(req.user, req.params.id, Draft.partial().parse(req.body)));
});

router.get('/:id/comments', async (req, res) => {
  res.json(await service.thread(req.user, req.params.id));
});

router.post('/:id/comments', async (req, res) => {
  res.status(201).json(await service.reply(req.user, req.params.id, Reply.parse(req.body).body));
});

router.delete('/:id/comments/:commentId', async (req, res) => {
  const removed = await comments.removeOwn(req.params.commentId, req.params.id, req.user.id);
  res.sendStatus(removed ? 204 : 404);
});

module.exports = router;
