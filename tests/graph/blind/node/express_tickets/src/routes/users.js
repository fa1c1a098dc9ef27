const router = require('express').Router();
const { z } = require('zod');
const permit = require('../middleware/permit');
const users = require('../repositories/users');

const RoleChange = z.object({ role: z.enum(['customer', 'agent', 'admin']) });

router.get('/me', (req, res) => res.json(req.user));

router.get('/', permit('user:manage'), async (req, res) => {
  res.json(await users.list());
});

router.put('/:id/role', permit('user:manage'), async (req, res) => {
  res.json(await users.update(req.params.id, RoleChange.parse(req.body)));
});

module.exports = router;
