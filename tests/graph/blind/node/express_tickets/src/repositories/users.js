const db = require('../db');

const PROFILE = ['id', 'email', 'name', 'role'];

module.exports = {
  findById: (id) => db('users').where({ id }).first(PROFILE),
  findForLogin: (email) => db('users').where({ email }).first(),
  list: () => db('users').select(PROFILE).orderBy('name'),
  async create(row) {
    const [user] = await db('users').insert(row).returning(PROFILE);
    return user;
  },
  async update(id, patch) {
    const [user] = await db('users').where({ id }).update(patch).returning(PROFILE);
    return user;
  },
};
