import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Course } from './course.entity';
import { CoursesController } from './courses.controller';
import { Essay } from './essay.entity';
import { EssayPolicy } from './essay.policy';
import { EssaysController } from './essays.controller';
import { EssaysService } from './essays.service';

@Module({
  imports: [TypeOrmModule.forFeature([Course, Essay])],
  controllers: [CoursesController, EssaysController],
  providers: [EssaysService, EssayPolicy],
})
export class CoursesModule {}
