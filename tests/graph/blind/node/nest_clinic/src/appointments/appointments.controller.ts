import { Body, Controller, Delete, Get, Param, ParseIntPipe, Patch, Post, Query } from '@nestjs/common';
import { Caller, CurrentUser, Public, Roles } from '../auth/decorators';
import { BookDto, ListDto, NotesDto } from '../dto';
import { Role } from '../entities';
import { AppointmentsService } from './appointments.service';

@Controller('appointments')
export class AppointmentsController {
  constructor(private readonly service: AppointmentsService) {}

  @Get()
  list(@CurrentUser() caller: Caller, @Query() query: ListDto) {
    return this.service.list(caller, query);
  }

  @Get('upcoming')
  upcoming(@CurrentUser() caller: Caller) {
    return this.service.upcoming(caller);
  }

  @Get(':id')
  get(@CurrentUser() caller: Caller, @Param('id', ParseIntPipe) id: number) {
    return this.service.get(caller, id);
  }

  @Roles(Role.Patient)
  @Post()
  book(@CurrentUser() caller: Caller, @Body() dto: BookDto) {
    return this.service.book(caller, dto);
  }

  @Roles(Role.Doctor)
  @Patch(':id/notes')
  notes(@CurrentUser() caller: Caller, @Param('id', ParseIntPipe) id: number, @Body() dto: NotesDto) {
    return this.service.writeNotes(caller, id, dto);
  }

  @Delete(':id')
  cancel(@CurrentUser() caller: Caller, @Param('id', ParseIntPipe) id: number) {
    return this.service.cancel(caller, id);
  }
}
