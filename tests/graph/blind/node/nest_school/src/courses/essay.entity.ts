import { Check, Column, Entity, ManyToOne, PrimaryGeneratedColumn, Unique } from 'typeorm';
import { User } from '../users/user.entity';
import { Course } from './course.entity';

@Entity()
@Unique(['courseId', 'studentId'])
@Check('"grade" BETWEEN 0 AND 100')
export class Essay {
  @PrimaryGeneratedColumn() id: number;
  @Column('text') text: string;
  @Column('int', { nullable: true }) grade: number | null;
  @Column() courseId: number;
  @ManyToOne(() => Course, { onDelete: 'CASCADE' }) course: Course;
  @Column() studentId: number;
  @ManyToOne(() => User) student: User;
}
