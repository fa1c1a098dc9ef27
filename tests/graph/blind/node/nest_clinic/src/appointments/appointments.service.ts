import { ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Brackets, FindOptionsWhere, MoreThan, Repository } from 'typeorm';
import { Caller } from '../auth/decorators';
import { BookDto, ListDto, NotesDto } from '../dto';
import { Appointment, Role } from '../entities';

@Injectable()
export class AppointmentsService {
  constructor(@InjectRepository(Appointment) private readonly repo: Repository<Appointment>) {}

  list(caller: Caller, query: ListDto) {
    const qb = this.repo.createQueryBuilder('a').leftJoinAndSelect('a.doctor', 'doctor');
    qb.where('a.clinicId = :clinicId', { clinicId: caller.clinicId });
    if (caller.role !== Role.Admin) {
      qb.andWhere(new Brackets((w) => {
        w.where('a.patientId = :me', { me: caller.id }).orWhere('a.doctorId = :me', { me: caller.id });
      }));
    }
    if (query.status) qb.andWhere('a.status = :status', { status: query.status });
    return qb.take(50).getMany();
  }

  upcoming(caller: Caller) {
    const where: FindOptionsWhere<Appointment> = { startsAt: MoreThan(new Date()) };
    this.restrict(where, caller);
    return this.repo.find({ where, order: { startsAt: 'ASC' } });
  }

  async get(caller: Caller, id: number) {
    const appt = await this.load(caller, id);
    if (caller.role !== Role.Admin && ![appt.patientId, appt.doctorId].includes(caller.id)) {
      throw new ForbiddenException();
    }
    return appt;
  }

  book(caller: Caller, dto: BookDto) {
    return this.repo.save(this.repo.create({ ...dto, patientId: caller.id, clinicId: caller.clinicId }));
  }

  async writeNotes(caller: Caller, id: number, dto: NotesDto) {
    const appt = await this.load(caller, id);
    if (appt.doctorId !== caller.id) throw new ForbiddenException('Not your patient');
    appt.notes = dto.notes || '';
    return this.repo.save(appt);
  }

  async cancel(caller: Caller, id: number) {
    await this.get(caller, id);
    await this.repo.update(id, { status: 'cancelled' });
  }

  private restrict(where: FindOptionsWhere<Appointment>, caller: Caller) {
    where.clinicId = caller.clinicId;
    switch (caller.role) {
      case Role.Admin:
        break;
      case Role.Doctor:
        where.doctorId = caller.id;
        break;
      default:
        where.patientId = caller.id;
    }
  }

  private async load(caller: Caller, id: number) {
    const appt = await this.repo.findOne({ where: { id, clinicId: caller.clinicId } });
    if (!appt) throw new NotFoundException();
    return appt;
  }
}
