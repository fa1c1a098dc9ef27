module.exports = {
  client: 'pg',
  connection: {
    connectionString: process.env.DATABASE_URL,
    ssl: { ca: process.env.DATABASE_CA, rejectUnauthorized: true },
  },
  migrations: { directory: './migrations' },
};
