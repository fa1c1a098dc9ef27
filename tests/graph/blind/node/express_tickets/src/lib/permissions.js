const GRANTS = {
  customer: ['ticket:create'],
  agent: ['ticket:create', 'ticket:read_any', 'desk:work'],
  admin: ['ticket:create', 'ticket:read_any', 'desk:work', 'ticket:purge', 'user:manage'],
};

const can = (user, permission) => (GRANTS[user.role] || []).includes(permission);

module.exports = { can };
