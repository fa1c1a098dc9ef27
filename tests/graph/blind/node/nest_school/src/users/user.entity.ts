import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { Role } from '../auth/decorators';

@Entity()
export class User {
  @PrimaryGeneratedColumn() id: number;
  @Column({ unique: true }) email: string;
  @Column({ select: false }) passwordHash: string;
  @Column({ type: 'enum', enum: Role, default: Role.Student }) role: Role;
}
